package shop;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import nivis.hibernate.NivisId;

/** An entity of Hibernate. */
@Entity
@Table(name = "payments")
public class Payment {
  @Id @NivisId private Long id;

  public long cents;

  public Long getId() {
    return id;
  }
}
